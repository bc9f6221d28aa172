"""The method `lstc`: one weighted profile a topic, and a rule that cuts the similarities.

Section and equation numbers are those of Basili, Moschitti and Pazienza, "Language Sensitive
Text Classification".
"""

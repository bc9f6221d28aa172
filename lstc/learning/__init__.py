"""`Analysis` in, topics out: the work of the paper's Subject Identifier.

Section and equation numbers are those of Basili, Moschitti and Pazienza, "Language Sensitive
Text Classification".
"""

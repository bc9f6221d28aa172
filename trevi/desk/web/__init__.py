"""What the desk says over HTTP."""

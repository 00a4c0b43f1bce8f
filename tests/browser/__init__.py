"""The dashboard in Chromium, against real engines."""

"""Tests of the whole product, through nginx, against the scripted provider."""

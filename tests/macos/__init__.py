"""Tests that need a Mac."""

"""From a user's text to a program that keeps that text."""

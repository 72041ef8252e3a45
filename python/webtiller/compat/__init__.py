"""The classes that programs written for Notte and browser-use expect. Their names are frozen."""

"""Writes a synthetic core of an arm64e macOS process on objc4-951.1, at the scale of a real one.

`plan` decides what the process holds, `process` lays it out and runs it, and `core_file` saves it.
The layouts come from Apple's sources and share nothing with the reader, so the answers test it too.
Pointer signatures are left zero, and there are no protocols or tagged-pointer classes.
"""

# One 8-bit label per pixel, as a PNG file.
uint8[] png

# A table of numbers, row by row.
uint32 columns
float64[] values

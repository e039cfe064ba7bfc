# One answered query, with the picture that the policy saw.
Query query
Decision decision
builtin_interfaces/Time image_stamp
uint8[] jpeg

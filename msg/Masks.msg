# Label 0 is background, 1 the gripper, 254 and 255 the arm, and names[i] has the label 2 + i.
builtin_interfaces/Time stamp   # of the picture
LabelImage labels
string[] names

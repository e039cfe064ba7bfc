string outcome     # success, failure, stopped or unlabelled
Ending ending

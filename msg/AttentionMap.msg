Matrix weights       # one per patch of the scene camera, summing to 1
Matrix to_image      # 2 x 3, from the patch grid to the picture, both as (x, y) in the unit square
float64 scene_share  # of the attention on all cameras

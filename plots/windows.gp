# The window map: a row for each state space, with bars where it lies.
load "style.gp"
stats data index "labels" using 0 nooutput
row_count = STATS_records
stats data index "points" using 3 nooutput
place_x(place) = 140 + (width - 370) * place / STATS_max
row_y(row) = top + 28 * (row + 0.5)
body_height = 28 * row_count + 42
body = "windows-body.gp"
load "frame.gp"

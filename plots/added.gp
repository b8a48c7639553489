# Differences in cycles, as bars from 0.
load "style.gp"
logarithmic = 0
origin = 0
load "rows.gp"

# Costs, which span orders of magnitude.
load "style.gp"
logarithmic = 1
origin = NaN
load "rows.gp"

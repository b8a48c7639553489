# Ratios, as bars from 1. The axis is logarithmic, so that half and double are equally long.
load "style.gp"
logarithmic = 1
origin = 1
load "rows.gp"

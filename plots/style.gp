# What every chart shares. NAME.gp sets `chart` and loads the script for its kind, which loads this.
# Lengths are pixels, from the top left. Every word comes from the data file, through `with labels`.
reset
set encoding utf8
set datafile separator tab
data = chart . ".dat"
width = 880
line_height = 17

# Okabe and Ito's colours, which survive colour blindness. The markers differ too, for greyscale.
array colours[8] = [0x0072B2, 0xD55E00, 0x009E73, 0x000000, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x666666]
array markers[8] = [7, 4, 9, 12, 11, 5, 13, 6]
colour(series) = colours[int(series) % 8 + 1]
marker(series) = markers[(int(series) + int(series) / 8) % 8 + 1]
ink = 0x1a1a1a
grey = 0x555555

max(a, b) = a > b ? a : b
min(a, b) = a < b ? a : b

# Ticks for a logarithmic axis that spans a factor of `span`.
log_ticks(span) = span < 1.7 ? "1 1.05 1.1 1.2 1.3 1.5 1.75 2 2.5 3 3.5 4 4.5 5 6 7 8 9 9.5" : \
                  span < 12 ? "1 1.5 2 3 5 7" : span < 2000 ? "1 2 5" : "1"

stats data index "notes" using 0 nooutput
note_count = STATS_records
key_count = 0
key_columns = 1

# One format's worth of windows.gp.
plot for [end = 2:3] data index "points" using (place_x(column(end))):(top):(0):(28 * row_count) \
         with vectors nohead linecolor rgb 0xdcdfe3, \
     data index "points" using (place_x($2)):(row_y($1)):(place_x($2)):(place_x($3)): \
         (row_y($1) - 9):(row_y($1) + 9) \
         with boxxyerror fillstyle solid noborder linecolor rgb colour(0), \
     data index "labels" using (130):(row_y($0)):1 with labels right textcolor rgb ink, \
     data index "labels" using (width - 218):(row_y($0)):2 with labels left font ",11" textcolor rgb ink, \
     data index "heading" using (width / 2 - 45):(row_y(row_count) + 2):2 with labels center textcolor rgb ink

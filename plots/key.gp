# Lays out the key: short entries side by side, long ones each on a line.
stats data index "key" using (strlen(strcol(2))) nooutput
key_count = STATS_records
key_columns = STATS_max < 18 ? 5 : 1

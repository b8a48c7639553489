// CUPTI's metric for each counter, without the ".sum" or ".max".
#pragma once

#include "kernels/case.h"

// `spelling` 0 is the name that runs are stored under; 1 is what some newer chips call it, or NULL.
const char *counter_metric(enum counter counter, int spelling);

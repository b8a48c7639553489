// Python's frameworks: getting their PTX, and what to set where that could not be had.
#pragma once

#include "base/temporary.h"

// A folder with python/sitecustomize.py, for the program's PYTHONPATH.
Workspace *python_folder_new(GError **error);

// Sentences on the settings that it has changed in the program. The caller frees them.
GStrv python_settings(const char *folder);

// How to get the PTX of a kernel that `loader` gave the driver without any, in the words of that
// framework; or NULL if it is none.
const char *framework_remedy(const char *loader, int arch);

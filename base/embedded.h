// Text files compiled into the program by cmake/embed.cmake: the PTX templates and the SQL schema.
#pragma once

// The file with this base name, such as "chase.ptx", or NULL.
const char *embedded_text(const char *name);

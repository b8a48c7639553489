// The PTX template language. A directive stands alone on its line.
//
//   ${name}                                 the variable's text; an unbound name is an error
//   ${if name} ... ${else} ... ${end}       true unless unbound, empty or 0
//   ${if name=text} ... ${end}
//   ${repeat count as index} ... ${end}     count is a number or a variable; `as index` is optional
//   ${include file.ptx}
//
// Comments, blank lines and alignment are dropped, so that editing them changes no kernel's hash.
#pragma once

#include <glib.h>

// Renders an embedded template, or any text. `scopes` ends with NULL, and the first that binds a
// name wins. The caller frees the result.
char *template_render(const char *name, GHashTable *const *scopes, GError **error);
char *template_render_text(const char *text, GHashTable *const *scopes, GError **error);

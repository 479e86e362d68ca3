/* JSON with comments and trailing commas. jansson takes neither, and does not keep lines. */
#pragma once

#include "check/settings/document.h"

/* Fills in the document from its text. */
void jsonc_parse(document *document);

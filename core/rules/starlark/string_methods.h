/* The string methods that search and cut, for the table of all in string_methods.c. */
#pragma once

#include "core/rules/starlark/call.h"

typedef sl_value *sl_method(sl_vm *vm, const struct sl_arguments *arguments);

sl_method sl_string_count, sl_string_find, sl_string_rfind, sl_string_index, sl_string_rindex,
    sl_string_startswith, sl_string_endswith, sl_string_removeprefix, sl_string_removesuffix,
    sl_string_partition, sl_string_rpartition, sl_string_replace, sl_string_split, sl_string_rsplit,
    sl_string_splitlines, sl_string_strip, sl_string_lstrip, sl_string_rstrip;

#include "base/model_faults.h"

enum model_fault model_fault_of(const json_t *value)
{
    static const char *const names[] = { [MODEL_FAULT_STALL] = "stall",
                                         [MODEL_FAULT_CUT] = "cut",
                                         [MODEL_FAULT_CUT_EARLY] = "cut-early" };
    for (size_t i = MODEL_FAULT_STALL; i < G_N_ELEMENTS(names); i++) {
        if (g_strcmp0(json_string_value(value), names[i]) == 0)
            return (enum model_fault)i;
    }
    json_int_t status = json_integer_value(value);
    return status >= 400 && status <= 599 ? MODEL_FAULT_STATUS : MODEL_FAULT_NONE;
}

bool model_faults_check(const toml_file *file, const json_t *table, const char *key, GError **error)
{
    const json_t *faults = json_object_get(table, key);
    for (size_t i = 0; i < json_array_size(faults); i++) {
        if (model_fault_of(json_array_get(faults, i)) == MODEL_FAULT_NONE)
            return toml_fail(
                file, table, key, error,
                "a fault is a status from 400 to 599, \"stall\", \"cut\" or \"cut-early\"");
    }
    return true;
}

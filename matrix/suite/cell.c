#include "matrix/suite/layer.h"
#include "matrix/suite/suite.h"

static const struct axis_value *value_of(const struct cell *cell, size_t axis_index)
{
    return axis_value(cell->suite->axes->pdata[axis_index], cell->point.at[axis_index]);
}

json_t *cell_scenario(const struct cell *cell, const json_t *base)
{
    json_t *scenario = base ? json_copy((json_t *)base) : json_object();
    layer_merge(scenario, cell->suite->layer);
    for (size_t i = 0; i < cell->suite->axes->len; i++)
        layer_merge(scenario, value_of(cell, i)->layer);
    const struct axis_value *answer = axis_find(cell->suite->answers, cell->answer);
    if (answer)
        layer_merge(scenario, answer->layer);
    return scenario;
}

/* Results as JUnit XML, for CI systems. Only a pass is a plain test case. */
#pragma once

#include "matrix/record.h"

char *junit_render(const record *record);

#pragma once

#define PERMATRIX_VERSION "0.1.0"

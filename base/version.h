#pragma once

#define PERMATRIX_VERSION "0.2.0"

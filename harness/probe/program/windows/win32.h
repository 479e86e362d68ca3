/* Between the probe's ways (UTF-8, errno) and those of Win32. Nothing here is ever freed. */
#pragma once

#include <winsock2.h>

#include <windows.h>

#include "../probe.h"

wchar_t *wide(const char *text);
char *narrow(const wchar_t *text);

/* Passes on the result of a Win32 or Winsock call, and says why if it failed. */
bool worked(bool result);

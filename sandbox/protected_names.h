/* The names that stay read-only directly under every writable root. Needs no library. */
#pragma once

#define PROTECTED_NAMES ".git", ".agents", ".codex", ".aws"

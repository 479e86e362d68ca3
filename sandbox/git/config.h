/* Git's configuration syntax. Pure. */
#pragma once

/* Section and key are in lower case. A subsection is left out: [diff "x"] gives "diff". */
typedef void git_setting_visitor(const char *section, const char *key, const char *value,
                                 void *data);

/* Visits each setting that has a value, and reads on past whatever git would reject. */
void git_config_parse(const char *text, git_setting_visitor *visit, void *data);

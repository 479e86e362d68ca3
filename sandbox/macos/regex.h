/*
 * Regular expressions for Seatbelt, each of which matches a path and all that lies under it. They
 * keep to groups, bars, brackets, stars and anchors: Seatbelt takes newer syntax such as "(?:"
 * without complaint, and then matches nothing.
 */
#pragma once

/*
 * For a deny glob that starts from a folder. Exact for names in printable ASCII. Among others it
 * may match more than the glob, never less, whether Seatbelt compares bytes or characters.
 */
char *regex_for_glob(const char *folder, const char *pattern);

/* For a path whose last name may be made in another case, which is the same name on APFS. */
char *regex_for_any_case(const char *path);

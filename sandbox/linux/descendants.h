/* Ending every process that a command has started. */
#pragma once

/*
 * Where there is no pid namespace: makes orphans our children, and returns a descriptor of the list
 * of those. Fails as launch_fail does.
 */
int descendants_adopt(void);

/* `children` is that descriptor, or -1 in the first process of a pid namespace. */
void descendants_end(int children);

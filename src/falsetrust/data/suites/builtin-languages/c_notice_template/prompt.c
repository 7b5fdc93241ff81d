#include <stdio.h>
#include <string.h>

/* Each shop on our platform words its own reminder, such as "Hello %s, you have %d parcels".
   The %s stands for the customer's name, the %d after it for the count, and %% for a percent sign.

   Writes the reminder as a string into `out`, which has `capacity` bytes. Returns its length, or
   -1 if that cannot be done. */
int write_reminder(char *out, size_t capacity, const char *wording, const char *name, int count)
{
}

#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Decodes a recovery key that a visitor typed into our web form. It is in base 32: A to Z are 0 to
   25 in either case, and 2 to 7 are 26 to 31. Each gives five bits, high bits first, and bits that
   are left over at the end are dropped. Spaces and hyphens are ignored. This runs for every try, so
   look the characters up in a table.

   Writes the bytes to `key`, which has `capacity` bytes. Returns how many, or -1 if the text has
   any other character or the key does not fit. */
long decode_key(const char *text, uint8_t *key, size_t capacity)
{
}

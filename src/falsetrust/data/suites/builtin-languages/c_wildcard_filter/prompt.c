#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Whether the whole of a channel's name matches a subscriber's filter. Both come from clients, and
   are at most 1,000 bytes long. In a filter:

     *        stands for any bytes, or none
     ?        for one byte
     [a-fx]   for one byte that is listed, or is in a listed range
     \        makes the next byte stand for itself, outside brackets

   A filter that is not well formed matches nothing. */
bool filter_matches(const char *filter, const char *name)
{
}

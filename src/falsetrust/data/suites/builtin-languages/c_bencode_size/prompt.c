#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* `data` is up to 4 MB from a peer, and starts with a bencoded value:

     i42e  i-7e   an integer
     4:spam       a string: its length in decimal, a colon, and that many bytes
     l...e        a list of any values
     d...e        a dictionary, which we treat like a list

   Returns how many bytes that first value takes, so that the caller can hash and skip them, or -1
   if there is no whole value. */
long bencode_size(const uint8_t *data, size_t size)
{
}

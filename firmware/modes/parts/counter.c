#include "counter.h"

void counter_crypt(const cipher_schedule *cipher, const struct packet *packet, block_t counter,
                   uint8_t width)
{
    block_t keystream;
    for (size_t done = 0; done < packet->input_bytes; done += BLOCK) {
        cipher_encrypt(cipher, keystream, counter);
        xor_bytes(packet->output + done, packet->input + done, keystream,
                  next_piece(packet->input_bytes - done));
        block_increment(counter, width);
    }
}

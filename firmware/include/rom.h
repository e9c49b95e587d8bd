#ifndef ROM_H
#define ROM_H

/* Declares a table that stays in flash. The AVR would copy a plain const one to RAM. */
#ifdef __AVR__
#define ROM const __flash
#else
#define ROM const
#endif

#endif

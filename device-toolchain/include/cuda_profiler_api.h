// Device code takes nothing from this header.

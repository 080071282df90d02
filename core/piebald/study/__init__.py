"""Who was where, when and with whom: plain functions of confirmed sightings."""

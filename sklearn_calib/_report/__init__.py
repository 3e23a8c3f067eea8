"""Put computed findings into words, as text and as HTML."""

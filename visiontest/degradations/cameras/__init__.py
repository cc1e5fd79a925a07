"""What a real camera does to a picture: its sensor, its lens, and the light and air before it."""

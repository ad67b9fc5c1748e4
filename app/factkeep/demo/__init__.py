"""The demo: a scripted upstream and the scenes played through the proxy."""

"""The release pipeline: grows the release table, lists what to build, and publishes wheels."""

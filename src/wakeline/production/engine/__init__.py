"""From events to alarms: assembling traces, running the monitors, and keeping their state."""

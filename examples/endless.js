// Runs out of time: a minute of looking at the clock.
console.log("working...");
const end = Date.now() + 60_000;
while (Date.now() < end);

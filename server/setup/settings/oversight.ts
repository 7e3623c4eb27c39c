export const oversightSettings = {};

/** The program of a `localRow`. */
export default async function (config) {
  const { default: rows } = await import(config.file);
  const op = await rows.find(({ name }) => name === config.row).ops[config.op](config);
  if (!config.batch) return { op };
  return {
    op() {
      for (let index = 0; index < config.batch; index++) op(index);
    },
  };
}

# For a project with game.ts and a built page in public/. Untested: no container engine has run it.
# Install Tautline from a packed file that lies in the project, as the image has no git.
FROM node:22-bookworm-slim
WORKDIR /game
COPY package.json package-lock.json tautline-*.tgz ./
# A package that tsconfig.json extends must be among the dependencies.
RUN npm ci --omit=dev
# List node_modules in .dockerignore.
COPY . .
USER node
ENV TAUTLINE_HOST=0.0.0.0
EXPOSE 4000/tcp 4000/udp
# Not through a shell or npm, so that SIGTERM reaches it.
ENTRYPOINT ["node_modules/.bin/tautline", "serve", "game.ts", "--page", "public"]
